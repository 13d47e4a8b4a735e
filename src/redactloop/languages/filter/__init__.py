"""Any program that reads text on standard input and prints it redacted."""
