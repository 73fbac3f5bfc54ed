"""The main study: judge some models, choose among them, and deliver one."""
