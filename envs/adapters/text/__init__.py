"""Games as a conversation with a language model."""
