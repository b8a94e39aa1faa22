### What the commands for a project's library say.
