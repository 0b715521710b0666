"""One reader's place among a run's alerts, which a state keeps across restarts."""

from streamclust.core.engine.alerts import Alert
from streamclust.runtime.consumer import Consumer


class Delivery:
    """Use it on the consumer's loop, where every alert that it gives is already saved."""

    def __init__(self, consumer: Consumer, reader: str) -> None:
        """A reader that is new to the state starts with the next alert."""
        self._alerts, self._state, self._reader = consumer.engine.alerts, consumer.state, reader
        self._alerts.delivered.setdefault(reader, self._alerts.last_id)

    def waiting(self) -> list[Alert]:
        return self._alerts.after(self._alerts.delivered[self._reader])

    def done(self, alert: Alert) -> None:
        """Durable on return."""
        self._alerts.delivered[self._reader] = alert.id
        if self._state:
            self._state.commit([], [[]], {})
