"""What the models are told about a backlog."""

from string import Template

BUILD = Template("""\
Write a Python module that implements these user stories:

$stories

Give each story a function or a method with a clear name. Keep the data in memory.""")

RECOVER_SYSTEM = "You are the architect on a software team. You read code and say what its users can do with it."

RECOVER = Template("""\
```
$code
```

Write the user stories that this code implements, as a numbered list with one story a line. Give each the form \
"As a <role>, I want to <action>." Leave out anything that the code does not do. Write no code.""")
