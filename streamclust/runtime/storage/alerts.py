"""A state's alerts. Each is a fact of its own, so that a new one does not have all the others written again."""

from typing import Any

from streamclust.core.engine.alerts import KEPT, Alert, Alerts

RULES, _ALERT = "alerts", "alert "
_ID = Alert._fields.index("id")


def facts_of(alerts: Alerts) -> dict[str, Any]:
    """A new alert takes the name of the one that it displaces."""
    saved = alerts.saved()
    return {RULES: saved["rules"]} | {f"{_ALERT}{alert.id % KEPT}": alert for alert in saved["kept"]}


def saved_in(facts: dict[str, Any]) -> dict[str, Any] | None:
    """What `Alerts.restore` takes."""
    kept = sorted((value for name, value in facts.items() if name.startswith(_ALERT)), key=lambda a: a[_ID])
    return {"rules": facts[RULES], "kept": kept} if RULES in facts else None


class Journal:
    def __init__(self, alerts: Alerts) -> None:
        self._alerts, self._version, self._saved = alerts, alerts.version, facts_of(alerts)

    def take(self) -> dict[str, Any]:
        """The facts for the next commit."""
        if self._version == self._alerts.version:
            return {}
        before, self._saved, self._version = self._saved, facts_of(self._alerts), self._alerts.version
        changed = {name: value for name, value in self._saved.items() if before.get(name) != value}
        return dict.fromkeys(before.keys() - self._saved.keys()) | changed | {RULES: self._saved[RULES]}
