import { type Logger, pino } from 'pino';

export type { Logger };

/** JSON lines on standard output, at the level that `LOG_LEVEL` names. */
export function createLogger(component: string): Logger {
  return pino({
    level: process.env.LOG_LEVEL ?? 'info',
    base: { component },
    timestamp: pino.stdTimeFunctions.isoTime,
    formatters: { level: (level) => ({ level }) },
  });
}
