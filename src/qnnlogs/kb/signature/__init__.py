"""The signature language: a message with holes."""
