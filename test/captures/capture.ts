import { readFileSync } from 'node:fs';
import { resolve } from 'node:path';
import { gunzipSync } from 'node:zlib';

/**
 * The folder of a capture, which is Neutron's database and OVN's Northbound at one moment. A
 * capture is given by its name in data/, such as `2026.1-healthy`, or by the absolute path of such
 * a folder.
 */
export function captureFolder(capture: string): string {
  return resolve(import.meta.dirname, 'data', capture);
}

/** The unpacked content of one of a capture's two databases. */
export function readCapture(capture: string, file: 'neutron.sql' | 'nb.db'): Buffer {
  return gunzipSync(readFileSync(resolve(captureFolder(capture), `${file}.gz`)));
}
