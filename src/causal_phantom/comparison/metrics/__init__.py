"""The paper's twelve metrics and our two. Each learns what it needs of the real rows once, when it is made."""
