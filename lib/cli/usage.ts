/** A command line or setting that cannot be used. Nothing has been read or sent. */
export class UsageError extends Error {}

/** What -h prints. */
export const USAGE = String.raw`Usage:
  rdkafka-shim -P -b BROKERS -t TOPIC [options]             a message per line of standard input
  rdkafka-shim -P -b BROKERS -t TOPIC [options] -l FILE...  a message per line of the files
  rdkafka-shim -P -b BROKERS -t TOPIC [options] FILE...     a message per file
  rdkafka-shim -L -b BROKERS [-t TOPIC]                     list brokers, topics and partitions
  rdkafka-shim spool VERB DIR [options]                     see or rescue a disk spool

Messages:
  -t TOPIC       The topic
  -p PARTITION   The partition. The default, -1, leaves it to the partitioner
  -D DELIMITER   What ends a message. Takes \n \r \t \\ and \xNN. The default is \n
  -K DELIMITER   What ends a message's key, written as for -D
  -k KEY         The key of messages that have none from -K
  -H NAME=VALUE  A header for every message. May be repeated
  -Z             With -K, send an empty key or value as null
  -z CODEC       none, gzip, snappy, lz4 or zstd
  -l             Split the files at the delimiter

Client:
  -b BROKERS     host[:port], separated by commas
  -F FILE        Read properties from a file of name=value lines
  -X NAME=VALUE  Set a property, over any from -F. May be repeated. "-X list" describes them all
  -m SECONDS     How long to wait for the cluster's first answer. The default is 10
  -d CONTEXTS    Log for debugging, as in -d broker,security
  -q             Print only failures
  -V, -h         Print the version, or this text

Spool:
  stat DIR [--json]                       Count what waits or has failed; show holders and damage
  dump DIR [--failed] [-t TOPIC]          Print each waiting, or each failed, message as JSON
  drain DIR -b BROKERS [--any-cluster]    Send what waits. Takes the Client options
  retry DIR [-t TOPIC]                    Put the failed messages back in line
  drop DIR [-t TOPIC [--failed]] [--yes]  Remove the failed messages, or all of a topic's

Exit status: 0 if all went well, 1 if anything failed or a spool is damaged or in use, 2 for a bad
option or property, or a directory that is no spool.
`;
