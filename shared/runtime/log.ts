import { type Logger, pino } from 'pino';
import { logEnvironment, parseEnvironment } from './settings.ts';

export type { Logger };

/** JSON lines on standard output, at the level that `LOG_LEVEL` names. */
export function createLogger(component: string, env = process.env): Logger {
  return pino({
    level: parseEnvironment(logEnvironment, env).LOG_LEVEL,
    base: { component },
    timestamp: pino.stdTimeFunctions.isoTime,
    formatters: { level: (level) => ({ level }) },
  });
}
