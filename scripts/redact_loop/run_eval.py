"""`redactloop eval`, for those who run the evaluator by its path."""

from redactloop.cli.app import run_eval

if __name__ == "__main__":
    run_eval()
