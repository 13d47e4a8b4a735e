"""Adds names of secrets to the lists of them that the target already has."""

import re
from collections.abc import Iterator, Sequence

from redactloop.agents.builtin import learning
from redactloop.agents.builtin.evidence import Sample, is_worth_a_rule, keys_of
from redactloop.agents.builtin.library import filled, library
from redactloop.agents.builtin.offers import Item, Offer, Situation
from redactloop.agents.builtin.writers.base import WordList

_KNOWN = re.compile(library().name_pattern)
MOST_LISTS = 8  # that are tried
_HARMLESS = ("{}=%.8s", "{}=None", "{}=${{VALUE}}", "{} = load()", '"{}": null', "{}: expired")

Useful = list[tuple[str, list[Sample]]]  # words, each with the samples that it fixes


def offer_words(situation: Situation) -> Offer | None:
    writer = situation.target.writer
    keys = {sample: _keys(sample) for sample in situation.evidence.leaking}
    places: dict[Item, tuple[WordList, str]] = {}

    def write(items: Sequence[Item]) -> bytes:
        words: dict[WordList, list[str]] = {}
        for home, word in map(places.__getitem__, items):
            words.setdefault(home, []).append(word)
        return writer.with_words(words)

    # Text is better served by value rules, unless words fix most of it.
    in_text = [sample for sample, names in keys.items() if names and _is_text(sample)]
    homes = writer.word_lists()[:MOST_LISTS]
    for node in dict.fromkeys(home.node for home in homes):
        options = {
            home: _without_text(_useful_words(situation, home, keys), in_text)
            for home in homes
            if home.node == node
        }
        home = max(options, key=lambda home: _worth(situation, home, options[home]))
        for number, (word, samples) in enumerate(options[home]):
            before = situation.lines(write(list(places)))
            value = filled("SECRET")
            key = f"db_{word}" if home.tests else word
            example = f"{key}={value}" if _is_text(samples[0]) else {key: value}
            places[item := Item(word, f"The name {word}", [example])] = home, word
            # Each word fixes little, so most of the lines are left for patterns.
            lines = situation.lines(write(list(places)))
            # One word too many puts a list on a line for each, which it must be worth.
            is_dear = number and lines - before > max(sum(s.weight for s in samples), 2)
            if is_dear or lines > max(situation.max_lines // 3, 1):
                del places[item]
                break
            for sample in samples:
                keys.pop(sample, None)
    return Offer("Add to the names of secrets:", list(places), write) if places else None


def _without_text(useful: Useful, in_text: Sequence[Sample]) -> Useful:
    fixed = {sample for _, own in useful for sample in own}.intersection(in_text)
    if len(fixed) > 0.75 * len(in_text):
        return useful
    return [(word, own) for word, own in useful if not fixed.issuperset(own)]


def _worth(situation: Situation, home: WordList, useful: Useful) -> float:
    if not useful:
        return 0
    draft = situation.target.writer.with_words({home: [word for word, _ in useful]})
    lines = situation.lines(draft) - situation.lines(situation.target.source)
    gain = sum(sample.weight for _, own in useful for sample in own)
    # An ending also serves the many keys that no case shows.
    return gain * (2 if home.tests else 1) / (max(lines, 0) + 1)


def _is_text(sample: Sample) -> bool:
    """A function that takes only text gets an object as JSON."""
    return isinstance(sample.case.input, str) or isinstance(sample.pair.output, str)


def _keys(sample: Sample) -> list[str]:
    """The names that its leaking secrets stand under."""
    leaked = [leak.secret for leak in sample.pair.leaks]
    if isinstance(sample.case.input, str):
        return [secret.key for secret in learning.leaking_secrets(sample, leaked) if secret.key]
    return [key for secret in leaked for key in keys_of(sample.case.input, secret)]


def _useful_words(situation: Situation, home: WordList, keys: dict[Sample, list[str]]) -> Useful:
    """A list may match the end of a key, or only all of it."""
    useful: dict[str, list[Sample]] = {}
    is_careless: bool | None = None
    for is_whole in (False, True):
        wanted: dict[str, list[Sample]] = {}
        fixed = {sample for samples in useful.values() for sample in samples}
        for sample, names in keys.items():
            for word in () if sample in fixed else _spellings(names, home, is_whole):
                wanted.setdefault(word, []).append(sample)
        wanted = {word: samples for word, samples in wanted.items() if is_worth_a_rule(samples)}
        if wanted and is_careless is None:
            is_careless = _masks_code(situation, home, next(iter(wanted)))
        if is_careless:  # then text is left to a rule of its own
            in_keys = {w: [s for s in own if not _is_text(s)] for w, own in wanted.items()}
            wanted = {word: samples for word, samples in in_keys.items() if samples}
        draft = wanted and situation.target.writer.with_words({home: [*useful, *wanted]})
        if not draft or not (effect := situation.evidence.effect_of(draft)):
            continue
        harmed = _plain(" ".join(sample.text for sample in effect.harmed))
        for word in sorted(wanted, key=lambda word: (-len(wanted[word]), len(word), word)):
            gained = [s for s in wanted[word] if s in effect.gains and s not in fixed]
            # All of a generated key is a name with a filler before it.
            is_attested = (
                any(not s.is_generated for s in gained) if is_whole else is_worth_a_rule(gained)
            )
            is_known = any(not s.is_generated for s in gained) or _KNOWN.fullmatch(word.lower())
            if _plain(word) not in harmed and is_attested and is_known:
                useful[word] = gained
                fixed.update(gained)
    return sorted(useful.items(), key=lambda pair: -sum(sample.weight for sample in pair[1]))


def _masks_code(situation: Situation, home: WordList, word: str) -> bool:
    """Whether a word in this list would mask code and format strings."""
    target, texts = situation.target, [form.format(word) for form in _HARMLESS]
    outputs = target.outputs(target.writer.with_words({home: [word]}), texts)
    unchanged = [text for text in texts for _ in target.functions]
    return outputs != unchanged and outputs != target.outputs(target.source, texts)


def _spellings(keys: Sequence[str], home: WordList, is_whole: bool) -> Iterator[str]:
    for key in keys:
        house = "[_.-]?".join(learning.name_in(key))
        ending = re.search(f"(?i)(?:{'|'.join(filter(None, [_KNOWN.pattern, house]))})$", key)
        # A short ending would turn up inside other words, as "pass" does in "bypass".
        if ending and re.fullmatch(r"[\w-]+", key) and (is_whole or len(ending[0]) > 4):
            word = (key if is_whole else ending[0]).lower()
            word = word.upper() if home.words and all(map(str.isupper, home.words)) else word
            word = _plain(word) if home.tests else word
            if word not in home.words:
                yield word


def _plain(text: str) -> str:
    return re.sub(r"[_.-]", "", text.lower())
