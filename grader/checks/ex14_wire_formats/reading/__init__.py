"""From a response to a reply: `from_anthropic` and `from_gemini`."""
