"""Runs a few real GRPO steps with TRL on the CPU, to check that an environment plugs into it.

    scripts/uv run --extra envs --group trl python scripts/try_grpo.py [pii|guardrail] [--tool]

It checks the plumbing, not learning: it passes if every step was rewarded, and the weights moved
exactly if some completion earned more than another. It downloads a model of 270 MB.
"""

import argparse
import sys
import tempfile
from importlib import import_module
from typing import Any

from datasets import Dataset
from transformers import AutoTokenizer
from trl import GRPOConfig, GRPOTrainer
from trl.chat_template_utils import qwen2_5_chat_template

from redactloop.envs.kit import Kit

MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"
TASK = "easy"
PACKAGES = {"pii": "pii_redaction_env", "guardrail": "guardrail_env"}


def worked_examples(kit: Kit, as_tool_calls: bool) -> list[dict[str, Any]]:
    """Without them so small a model earns 0 every time, which gives GRPO nothing to compare."""
    messages: list[dict[str, Any]] = []
    environment = kit.environment()
    for seed in (-1, -2, -3):
        right = environment.document(TASK, seed).right_answer()
        call = {"name": "answer", "arguments": {"redacted_text": right}}
        reply = {"content": "", "tool_calls": [{"type": "function", "function": call}]}
        messages += environment.reset(task=TASK, seed=seed).messages[1:]
        messages.append({"role": "assistant", **(reply if as_tool_calls else {"content": right})})
    return messages


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("environment", nargs="?", choices=PACKAGES, default="guardrail")
    parser.add_argument("--tool", action="store_true", help="answer through environment_factory")
    parser.add_argument("--steps", type=int, default=3)
    parser.add_argument("--tokens", type=int, default=112, help="in a completion, at most")
    arguments = parser.parse_args()
    name = PACKAGES[arguments.environment]
    package, tokenizer = import_module(name), AutoTokenizer.from_pretrained(MODEL)
    kit = import_module(f"{name}.kit").KIT
    examples = worked_examples(kit, arguments.tool)
    rows = package.dataset("train", arguments.steps, task=TASK)
    rows = Dataset.from_list(
        [row | {"prompt": [row["prompt"][0], *examples, row["prompt"][1]]} for row in rows]
    )
    source: dict[str, Any] = {"reward_funcs": package.reward}
    if arguments.tool:
        source = {"environment_factory": kit.trl_environment}
        tokenizer.chat_template = qwen2_5_chat_template  # the model's own has no place for tools

    with tempfile.TemporaryDirectory() as folder:
        settings = GRPOConfig(
            output_dir=folder,
            max_steps=arguments.steps,
            num_generations=4,
            per_device_train_batch_size=4,
            max_completion_length=arguments.tokens,
            temperature=0.7,
            max_tool_calling_iterations=1,
            learning_rate=1e-5,
            use_cpu=True,
            bf16=False,
            logging_steps=1,
            save_strategy="no",
            report_to="none",
        )
        trainer = GRPOTrainer(
            MODEL, args=settings, train_dataset=rows, processing_class=tokenizer, **source
        )
        weights = next(trainer.model.parameters())
        before = weights.detach().clone()
        trainer.train()

    steps = [entry for entry in trainer.state.log_history if "reward" in entry]
    rewards = ", ".join(f"{step['reward']:.3f}" for step in steps)
    moved, tools = not weights.equal(before), [tool.__name__ for tool in trainer.tools]
    if len(steps) != arguments.steps or moved != any(step["reward_std"] for step in steps):
        sys.exit(f"FAILED: mean rewards {rewards}; weights moved: {moved}")
    print(f"passed: mean rewards {rewards}; weights moved: {moved}; tools: {tools}")


if __name__ == "__main__":
    main()
