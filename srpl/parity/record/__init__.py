"""Recording what the paper's libraries do. These modules run in the reference environment."""
