import { useEffect, useState } from "react";

/** The value as it last stood still for so many milliseconds. */
export function useCalm<T>(value: T, pause: number): T {
  const [calm, setCalm] = useState(value);
  useEffect(() => {
    const timer = setTimeout(() => setCalm(value), pause);
    return () => clearTimeout(timer);
  }, [value, pause]);
  return calm;
}
