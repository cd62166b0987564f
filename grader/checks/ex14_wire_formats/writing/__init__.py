"""From messages to turns: `to_anthropic` and `to_gemini`."""
