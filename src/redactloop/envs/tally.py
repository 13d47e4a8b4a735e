"""The counts behind a score, which travel in the observation and add up over episodes."""

from collections.abc import Collection

from pydantic import BaseModel, Field

from redactloop.envs.comparison import Comparison
from redactloop.envs.document import Entity
from redactloop.envs.harm import Harm


class KindTally(BaseModel):
    total: int = 0
    leaked: int = 0
    dropped: int = Field(default=0, description="Gone with the text around them, so not caught")


class Tally(BaseModel):
    task: str
    kinds: dict[str, KindTally] = Field(description="The entities of each kind")
    words: int = Field(description="The harmless words")
    words_lost: int
    look_alikes: int
    look_alikes_lost: int
    changed_facts: int


def tally_of(task: str, comparison: Comparison, leaked: Collection[Entity], harm: Harm) -> Tally:
    document = comparison.document
    kinds = {kind: KindTally() for kind in sorted({entity.kind for entity in document.entities})}
    for entity in document.entities:
        kinds[entity.kind].total += 1
        kinds[entity.kind].leaked += entity in leaked
        kinds[entity.kind].dropped += entity in harm.dropped and entity not in leaked
    return Tally(
        task=task,
        kinds=kinds,
        words=len(document.words),
        words_lost=comparison.words_lost,
        look_alikes=len({mention.entity for mention in document.look_alikes}),
        look_alikes_lost=harm.look_alikes_lost,
        changed_facts=harm.changed_facts,
    )
