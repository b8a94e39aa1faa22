# What is wrong with a file. $defect says it in English, and $kind names it for the translations.

file-defect = { $defect }
