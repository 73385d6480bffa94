"""The protocol's messages, which `./dev docs` generates from proto/."""
