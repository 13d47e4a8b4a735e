"""Takes the answer out of a model's reply, in the same way wherever the reply arrives."""

import re

# A chat template may open the block itself, and a reply may be cut off inside it.
_THINKING = re.compile(r"\A(?:.*?</think(?:ing)?>\s*|\s*<think(?:ing)?>.*)", re.DOTALL)
_FENCED = re.compile(r"```(?:\w*\r?\n|json)?(.*)```", re.DOTALL)


def answer_in(reply: str) -> str:
    """The reply without its thinking, and without a code fence around all of it."""
    answer = _THINKING.sub("", reply)
    return fenced[1].strip() if (fenced := _FENCED.fullmatch(answer.strip())) else answer
