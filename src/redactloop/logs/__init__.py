"""The bundled redactor for `logging`, and for structlog, loguru and Sentry where they are there."""

from redactloop.logs.hooks import install, uninstall
from redactloop.logs.records import RedactingFilter

__all__ = ["RedactingFilter", "install", "uninstall"]
