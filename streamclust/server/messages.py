"""An alert as each kind of webhook takes it. Snippets and labels stay plain text in all of them."""

import re
from collections.abc import Callable
from typing import Any

from yarl import URL

from streamclust.core.engine.alerts import Alert, Sample

Message = dict[str, Any]
_SLACK_MARKUP = str.maketrans({"&": "&amp;", "<": "&lt;", ">": "&gt;", "@": "@\u200b"})
_DISCORD_MARKUP = re.compile(r"[\\*_~`|<>#\[\]()@:-]")
_DISCORD_LENGTH, _SUPPRESS_EMBEDS = 2000, 1 << 2
_LINK = re.compile(r"https?://[^\s<>|]{1,500}", re.IGNORECASE)


def _headline(alert: Alert) -> str:
    return f"{alert.kind.capitalize()}: {alert.label} ({alert.size} snippets)"


def _link(sample: Sample) -> str | None:
    return sample.url if sample.url and _LINK.fullmatch(sample.url) else None


def _json(alert: Alert) -> Message:
    """The alert's own fields, those of a `trend` event, a sample and a line for a chat."""
    return alert.as_dict() | {
        "type": "trend",
        "trend": alert.kind,
        "typical": [sample.id for sample in alert.samples],
        "sample": alert.samples[0].text if alert.samples else "",
        "text": _headline(alert).translate(_SLACK_MARKUP),
    }


def _slack(alert: Alert) -> Message:
    lines = [_headline(alert).translate(_SLACK_MARKUP), alert.comparison]
    for sample in alert.samples:
        link = (_link(sample) or "").replace("&", "&amp;")
        lines.append(f"• {sample.text.translate(_SLACK_MARKUP)} {link}".rstrip())
    plainly = {"mrkdwn": False, "unfurl_links": False, "unfurl_media": False}
    return _json(alert) | {"text": "\n".join(lines)} | plainly


def _discord(alert: Alert) -> Message:
    def escaped(text: str) -> str:
        return _DISCORD_MARKUP.sub(r"\\\g<0>", text)

    content = f"**{escaped(_headline(alert))}**\n{alert.comparison}"
    for sample in alert.samples:
        line = f"\n• {escaped(sample.text)}" + (f" <{link}>" if (link := _link(sample)) else "")
        if len((content + line).encode("utf-16-le", "replace")) <= 2 * _DISCORD_LENGTH:
            content += line
    return {"content": content, "allowed_mentions": {"parse": []}, "flags": _SUPPRESS_EMBEDS}


def _teams(alert: Alert) -> Message:
    """A TextRun, unlike a TextBlock, is not read as Markdown."""

    def line(text: str, link: str | None = None, **style: str) -> Message:
        action = {"selectAction": {"type": "Action.OpenUrl", "url": link}} if link else {}
        return {"type": "RichTextBlock", "inlines": [{"type": "TextRun", "text": text, **style, **action}]}

    samples = (line(sample.text, _link(sample)) for sample in alert.samples)
    card = {
        "$schema": "http://adaptivecards.io/schemas/adaptive-card.json",
        "type": "AdaptiveCard",
        "version": "1.2",
        "body": [line(_headline(alert), weight="Bolder"), line(alert.comparison), *samples],
    }
    attachment = {
        "contentType": "application/vnd.microsoft.card.adaptive",
        "contentUrl": None,
        "content": card,
    }
    return {"type": "message", "attachments": [attachment]}


FORMATS: dict[str, Callable[[Alert], Message]] = {
    "json": _json,
    "slack": _slack,
    "discord": _discord,
    "teams": _teams,
}


def format_of(url: URL) -> str:
    """The kind of receiver that has addresses like this one."""
    host = f".{url.host}"
    if host.endswith((".discord.com", ".discordapp.com")):
        return "slack" if url.name == "slack" else "discord"
    if host.endswith((".logic.azure.com", ".api.powerplatform.com", ".webhook.office.com")):
        return "teams"
    return "slack" if url.host in ("hooks.slack.com", "hooks.slack-gov.com") else "json"
