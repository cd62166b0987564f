"""What the checks of exercise 14 know about the formats of Anthropic and Gemini."""
