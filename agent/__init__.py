"""The running product: schemas, engine, state stores, rules, stream, web, readers and CLI."""
