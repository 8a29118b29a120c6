"""Settings that several commands share. Each is an option and an environment variable."""

import dataclasses
import functools
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

import click
import platformdirs

from agent.settings import option

if TYPE_CHECKING:
    from agent.engine.engine import Engine

Command = TypeVar("Command", bound=Callable[..., Any])


def setting(name: str, **attributes: Any) -> Callable[[Command], Command]:
    """The option `--some-name`, also read from MOODWIRE_SOME_NAME."""
    variable = "MOODWIRE_" + name.upper().replace("-", "_")
    return click.option(f"--{name}", envvar=variable, show_envvar=True, **attributes)


def settings_of(argument: str, shape: type) -> Callable[[Callable[..., Any]], Callable[..., Any]]:
    """Add a dataclass's fields as settings, and pass the command one instance of it."""
    return _gathering(argument, [shape], lambda instances: instances[0])


def settings_of_each(
    argument: str, shapes: Mapping[str, type]
) -> Callable[[Callable[..., Any]], Callable[..., Any]]:
    """The same for a table of dataclasses. The command gets a table of instances."""
    return _gathering(argument, list(shapes.values()), lambda them: dict(zip(shapes, them, strict=True)))


def _gathering(
    argument: str, shapes: list[type], arrange: Callable[[list[Any]], object]
) -> Callable[[Callable[..., Any]], Callable[..., Any]]:
    def decorate(command: Callable[..., Any]) -> Callable[..., Any]:
        @functools.wraps(command)
        def gathered(**options: Any) -> Any:
            instances = [
                shape(**{field.name: options.pop(field.name) for field in dataclasses.fields(shape)})
                for shape in shapes
            ]
            return command(**options, **{argument: arrange(instances)})

        for field in reversed([field for shape in shapes for field in dataclasses.fields(shape)]):
            _setting_for(field)(gathered)
        return gathered

    return decorate


def _setting_for(field: dataclasses.Field[Any]) -> Callable[[Command], Command]:
    return setting(field.name.replace("_", "-"), default=field.default, **field.metadata)


_PATH = click.Path(path_type=Path)


@dataclasses.dataclass(frozen=True)
class EngineSettings:
    model: Path | None = option(
        None,
        "A model bundle's folder, or `small` for the faster one that is shipped.",
        type=_PATH,
        metavar="DIR",
    )
    device: str = option("auto", "auto, cpu, cuda or cuda:N.")
    rules: Path | None = option(None, "Alert rules, instead of the default ones.", type=_PATH, metavar="FILE")
    topics: Path | None = option(
        None, "Topics of your own, with examples of each.", type=_PATH, metavar="FILE"
    )

    def load(self) -> "Engine":
        from agent.engine.engine import Engine
        from agent.engine.rules import load_rules
        from agent.engine.topics import encode_topics, read_topics
        from agent.state.isolation import check_engine
        from models.analyser import Analyser

        topics = read_topics(self.topics)
        analyser = Analyser.load(self.model, self.device)
        engine = Engine(
            analyser, load_rules(self.rules, analyser, list(topics)), encode_topics(topics, analyser)
        )
        check_engine(engine)  # which also warms it up, before it is given messages
        return engine


_ENGINE = {field.name: _setting_for(field) for field in dataclasses.fields(EngineSettings)}
model_option, device_option = _ENGINE["model"], _ENGINE["device"]
rules_option, topics_option = _ENGINE["rules"], _ENGINE["topics"]
data_dir_option = setting(
    "data-dir",
    type=click.Path(path_type=Path, file_okay=False),
    default=lambda: platformdirs.user_data_path("moodwire"),
    show_default="the user's data folder",
    help="Where `serve` keeps its SQLite file and token.",
)
