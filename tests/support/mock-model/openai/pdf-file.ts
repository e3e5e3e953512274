import { z } from 'zod';

/** The fields of an inline PDF in both APIs. The data begins with `%PDF-`. */
export const PDF_FILE = {
  filename: z.string().endsWith('.pdf'),
  file_data: z.string().startsWith('data:application/pdf;base64,JVBERi'),
};
