/** Syslog's levels. */
export const enum LogLevel {
  Error = 3,
  Warning = 4,
  Notice = 5,
  Debug = 7,
}
