"""Where messages come from. Imports run down this list:

formats, containers, platforms   the tables of what can be read
slack, telegram, ...             a folder a platform; its live and export forms share one `mapping`
files, platform                  what every file reader, or every live platform, needs
fields                           a message's fields among other people's names
markup, times, people            one value at a time
drafts, options                  what a reader yields, and what it is told
"""
