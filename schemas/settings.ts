// The sorts of value that several parts of the config take.
import { z } from 'zod';

export const pathSchema = z.string().min(1, 'expected a file name');
export const urlSchema = z.url({ protocol: /^https?$/, error: 'expected an http or https URL' });

/** `loadConfig` fills a key from the file that its `<key>File` twin names. Never log either kind. */
export const secretSchema = z.string().min(1, 'expected a value').optional();
