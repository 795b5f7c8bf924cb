"""ACE-Step 1.5: loading, prompts, the language model, hooks and generation."""
