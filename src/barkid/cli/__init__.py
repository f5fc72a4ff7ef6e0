"""The command line: parse, call, show. Each command imports its work only when it runs."""
