import type { FilePart } from "./tree";

export const IMAGE_TYPES = ["image/png", "image/jpeg", "image/gif", "image/webp"];

const SENT_AS_IS = { types: ["image/png", "image/jpeg"], bytes: 1_500_000 };
const LONGEST_SIDE = 2048;

/** Models scale a photo down anyway, and some providers refuse one as a camera writes it. */
async function smallJpeg(file: File) {
  const picture = await createImageBitmap(file);
  const scale = Math.min(1, LONGEST_SIDE / Math.max(picture.width, picture.height));
  const canvas = new OffscreenCanvas(Math.ceil(picture.width * scale), Math.ceil(picture.height * scale));
  const pen = canvas.getContext("2d") as OffscreenCanvasRenderingContext2D;
  pen.fillStyle = "white"; // JPEG would turn what is transparent black
  pen.fillRect(0, 0, canvas.width, canvas.height);
  pen.imageSmoothingQuality = "high";
  pen.drawImage(picture, 0, 0, canvas.width, canvas.height);
  return canvas.convertToBlob({ type: "image/jpeg", quality: 0.9 });
}

export async function readImage(file: File): Promise<FilePart> {
  const fits = SENT_AS_IS.types.includes(file.type) && file.size <= SENT_AS_IS.bytes;
  const image = fits ? file : await smallJpeg(file);
  const url = await new Promise<string>((resolve, reject) => {
    const reader = new FileReader();
    reader.onload = () => resolve(reader.result as string);
    reader.onerror = () => reject(reader.error);
    reader.readAsDataURL(image);
  });
  return { type: "image", media_type: image.type, data: url.slice(url.indexOf(",") + 1) };
}
