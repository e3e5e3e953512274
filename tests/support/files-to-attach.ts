import { PDFDocument } from 'pdf-lib';
import sharp from 'sharp';

export function png(width = 8, height = 8) {
  return sharp({ create: { width, height, channels: 3, background: 'red' } })
    .png()
    .toBuffer();
}

export async function pdf(pages = 1) {
  const document = await PDFDocument.create();
  for (let page = 1; page <= pages; page++) document.addPage().drawText(`Words on ${page}.`);
  return Buffer.from(await document.save());
}

export const attach = (name: string, bytes: Buffer) => ({ name, data: bytes.toString('base64') });
