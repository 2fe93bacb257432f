"""A run's TensorBoard logs."""

from pathlib import Path

from tensorboard.backend.event_processing.event_file_loader import LegacyEventFileLoader
from tensorboard.summary.writer.record_writer import RecordWriter

from hm_envs._files import replacing
from hm_envs.training.run import unless_held


def drop_events_after(folder: Path, steps: int) -> None:
    """What a stopped run logged after its last checkpoint is about to be logged again."""
    for path in folder.glob("events.out.tfevents.*"):
        events = list(LegacyEventFileLoader(str(path)).Load())
        if any(event.step > steps for event in events):
            with unless_held(), replacing(path) as file:
                writer = RecordWriter(file)
                for event in events:
                    if event.step <= steps:
                        writer.write(event.SerializeToString())
