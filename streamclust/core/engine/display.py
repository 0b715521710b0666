"""How a clusterer prints itself in a shell and in a notebook."""

from html import escape

from streamclust.core.engine.engine import Engine

SHOWN = 20
_SAMPLE_LENGTH = 90


def _summary(engine: Engine) -> tuple[str, list[tuple[str, str, str, str]]]:
    clustering = engine.clustering()
    heading = f"{len(clustering):,} clusters in {len(engine):,} snippets ({clustering.name})"
    rows = [
        (str(c.id), f"{c.size:,}", c.label, engine.display(c.typical[0])[:_SAMPLE_LENGTH])
        for c in clustering.clusters(SHOWN)
    ]
    return heading + (f"; the best {SHOWN}:" if len(clustering) > SHOWN else ""), rows


def as_text(engine: Engine) -> str:
    heading, rows = _summary(engine)
    lines = [f"{id:>6} {size:>7}  {label:<28}  {sample}" for id, size, label, sample in rows]
    return "\n".join([heading, *("".join(filter(str.isprintable, line)) for line in lines)])


def as_html(engine: Engine) -> str:
    heading, rows = _summary(engine)

    def row(tag: str, cells: tuple[str, ...]) -> str:
        return (
            "<tr>" + "".join(f'<{tag} style="text-align:left">{escape(c)}</{tag}>' for c in cells) + "</tr>"
        )

    body = row("th", ("Id", "Size", "Label", "Typical snippet")) + "".join(row("td", cells) for cells in rows)
    return f'<table class="tex2jax_ignore mathjax_ignore"><caption>{heading}</caption>{body}</table>'
