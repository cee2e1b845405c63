// Runs first in a function's bundle.
import * as z from 'zod';

// zod would compile each schema at its first use, which a process that answers a few events never earns back.
z.config({ jitless: true });
