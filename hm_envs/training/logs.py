"""A run's TensorBoard logs, which it keeps wherever TensorBoard is installed."""

import time
from collections.abc import Mapping
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from hm_envs._files import replacing
from hm_envs.training.run import unless_held


class Logs:
    """Nothing is written until `open`, since a run that is refused must leave its folder as it was."""

    def __init__(self) -> None:
        self._writer: Any = None

    def open(self, folder: Path, steps: int) -> None:
        if not find_spec("tensorboard"):
            return
        from tensorboard.summary.writer.event_file_writer import EventFileWriter

        _drop_events_after(folder, steps)
        # TensorBoard reads a run's files in the order of their names, which begin with the second of their making.
        if any(folder.glob(f"events.out.tfevents.{int(time.time())}.*")):
            time.sleep(1)
        self._writer = EventFileWriter(str(folder))

    def write(self, steps: int, metrics: Mapping[str, float]) -> None:
        if self._writer:
            from tensorboard.compat.proto.event_pb2 import Event
            from tensorboard.compat.proto.summary_pb2 import Summary

            values = [Summary.Value(tag=name, simple_value=float(value)) for name, value in metrics.items()]
            self._writer.add_event(Event(wall_time=time.time(), step=steps, summary=Summary(value=values)))

    def flush(self) -> None:
        if self._writer:
            self._writer.flush()

    def close(self) -> None:
        if self._writer:
            self._writer.close()


def _drop_events_after(folder: Path, steps: int) -> None:
    """What a stopped run logged after its last checkpoint is about to be logged again."""
    for path in folder.glob("events.out.tfevents.*"):
        from tensorboard.backend.event_processing.event_file_loader import LegacyEventFileLoader  # slow to load
        from tensorboard.summary.writer.record_writer import RecordWriter

        events = list(LegacyEventFileLoader(str(path)).Load())
        if any(event.step > steps for event in events):
            with unless_held(), replacing(path) as file:
                writer = RecordWriter(file)
                for event in events:
                    if event.step <= steps:
                        writer.write(event.SerializeToString())
