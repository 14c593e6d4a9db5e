"""What is said to a model, and how code and inputs are read from its reply. `trial` joins these for agents.py.

- Asking: `prompts` and `project_prompts` hold every word, and `calls` keeps the budget.
- The architect's reply: `plans`.
- The engineer's: `fences` and `extract` find the code, `demos` and `stubs` trim and complete it, and `mending`
  puts slips right, with `imports`.
- The tester's: `proposals` reads it, through `salvage`, `suites`, `scenarios` and `probes`.
- Comparing attempts: `mutation` makes more inputs, and `disputes` finds those on which they differ.
"""
