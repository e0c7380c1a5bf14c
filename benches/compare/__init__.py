"""The benchmark: adbwire beside stock adb, adb_client, rsadb and mobile-mcp."""
