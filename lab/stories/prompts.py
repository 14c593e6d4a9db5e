"""What the models are told about a backlog. parts/dialogue/project_prompts.py adds the code and each agent's order."""

from string import Template

BEGIN = Template("""\
Write a small program for these user stories:

$stories

In main.py, class App keeps all the data in memory and has one method for each story. App() takes no arguments. \
A method takes only strings and numbers, and returns its result. Any other file holds only a class for the data. \
Write no menu, input() or example of use.""")

# The project tools show the engineer the code that a description names.
GROW = Template("""\
In $home, add one method to class App for each of these user stories:

$stories

Use the same data as $known. A method takes only strings and numbers, and returns its result.""")

GROW_WITHOUT_APP = Template("""\
The program in $home gains these user stories, which use the data that it already keeps:

$stories""")

MEND = Template("$fault\n\nMend that in $home. Each class sets up its data in `__init__`.")

DOES_NOTHING = "The new code does nothing that a user can reach."
DOES_NOT_RUN = Template("The program does not run: $why")

RECOVER_SYSTEM = "You are the architect on a software team. You read code and say what its users can do with it."

RECOVER = Template("""\
```
$code
```

Write the user stories that this code implements, as a numbered list with one story a line. Give each the form \
"As a <role>, I want to <action>." Leave out anything that the code does not do. Write no code.""")
