"""From a recipe, which is a published rule in TOML, to a model with its calls and examples."""
