import type { Settings } from "@/lib/settings/settings";

export type Brand = Settings["brand"] & {
  /** Black or white, whichever reads better on `color`. */
  textColor?: string;
};

/** Where black and white have the same contrast, by WCAG's relative luminance. */
const MIDDLE_LUMINANCE = 0.179;

function textColorOn(color: string): string {
  const hex = color.length === 4 ? color.replace(/\w/g, "$&$&") : color;
  const luminance = [0.2126, 0.7152, 0.0722].reduce((sum, weight, index) => {
    const channel = Number.parseInt(hex.slice(1 + 2 * index, 3 + 2 * index), 16) / 255;
    return sum + weight * (channel <= 0.04045 ? channel / 12.92 : ((channel + 0.055) / 1.055) ** 2.4);
  }, 0);
  return luminance > MIDDLE_LUMINANCE ? "#000000" : "#ffffff";
}

/** Undefined where none is set, so that `{% if brand %}` means what it says. */
export function brandOf({ brand }: Pick<Settings, "brand">): Brand | undefined {
  if (brand.color) return { ...brand, textColor: textColorOn(brand.color) };
  return brand.name || brand.logoUrl ? brand : undefined;
}
