version: 1
ruleset: 2
render:
  sources:
    # This folder stands for a repository of its own. At the top of a real one, this is not needed.
    https://git.example.com/shop.git: .
