// Preloaded by a launcher, since the system could not start this Node's own file.
process.execPath = process.env.PLATFORM_TEST_LAUNCHER;
