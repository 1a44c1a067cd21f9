import { checkFunction } from '../../common/checks';

/** How much is logged. */
export enum logLevel {
  NOTHING = 0,
  ERROR = 1,
  WARN = 2,
  INFO = 4,
  DEBUG = 5,
}

/** A log line's text, and whatever else its writer gave. */
export interface LoggerEntryContent {
  readonly timestamp: string;
  readonly message: string;
  [field: string]: unknown;
}

/** What the function from a `logCreator` is called with. */
export interface LogEntry {
  namespace: string;
  level: logLevel;
  label: string;
  log: LoggerEntryContent;
}

/** Makes the function that writes log lines. */
export type logCreator = (level: logLevel) => (entry: LogEntry) => void;

/** Writes to the client's log. */
export interface Logger {
  error: (message: string, extra?: object) => void;
  warn: (message: string, extra?: object) => void;
  info: (message: string, extra?: object) => void;
  debug: (message: string, extra?: object) => void;
  /** A logger whose lines have this namespace, and maybe a level of its own. */
  namespace: (namespace: string, level?: logLevel) => Logger;
  /** Sets the level of every logger of the client that has none of its own. */
  setLogLevel: (level: logLevel) => void;
}

const CONSOLE_METHODS = { ERROR: 'error', WARN: 'warn', INFO: 'info', DEBUG: 'log' } as const;
type Label = keyof typeof CONSOLE_METHODS;

function writeToConsole({ namespace, label, log }: LogEntry): void {
  const message = namespace ? `[${namespace}] ${log.message}` : log.message;
  console[CONSOLE_METHODS[label as Label]](JSON.stringify({ level: label, ...log, message }));
}

function levelFromEnvironment(): logLevel | undefined {
  const name = process.env.KAFKAJS_LOG_LEVEL?.toUpperCase() ?? '';
  const level: unknown = logLevel[name as keyof typeof logLevel];
  return typeof level === 'number' ? level : undefined;
}

/** @internal A client's own logger. */
export function rootLogger(
  given = logLevel.INFO,
  create: logCreator = () => writeToConsole,
): Logger {
  checkFunction('logCreator', create);
  let clientLevel = levelFromEnvironment() ?? given;
  const write = create(clientLevel);
  checkFunction('The result of logCreator', write);

  function loggerFor(namespace: string, ownLevel?: logLevel): Logger {
    const writer = (label: Label) => (message: string, extra?: object) => {
      const level = logLevel[label];
      if (level > (ownLevel ?? clientLevel)) return;
      const log = { timestamp: new Date().toISOString(), logger: 'kafkajs', message, ...extra };
      write({ namespace, level, label, log });
    };
    return {
      error: writer('ERROR'),
      warn: writer('WARN'),
      info: writer('INFO'),
      debug: writer('DEBUG'),
      namespace: (name, level) => loggerFor(name, levelFromEnvironment() ?? level),
      setLogLevel(level) {
        clientLevel = level;
      },
    };
  }
  return loggerFor('');
}
