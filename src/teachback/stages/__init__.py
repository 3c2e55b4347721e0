"""One file for each kind of stage. Each goes from files to files and knows no orchestrator.

Building the graph imports all of these, so slow libraries are imported where they are used.
"""
