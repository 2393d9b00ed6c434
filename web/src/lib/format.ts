const whole = new Intl.NumberFormat("en");
const short = new Intl.NumberFormat("en", { notation: "compact", maximumSignificantDigits: 3 });
const cents = new Intl.NumberFormat("en", { style: "currency", currency: "USD" });
const day = new Intl.DateTimeFormat(undefined, { month: "short", day: "numeric" });
const date = new Intl.DateTimeFormat(undefined, { dateStyle: "medium" });
const exact = new Intl.DateTimeFormat(undefined, { dateStyle: "medium", timeStyle: "medium" });
const ofDay = new Intl.DateTimeFormat(undefined, {
  hour: "2-digit",
  minute: "2-digit",
  second: "2-digit",
  fractionalSecondDigits: 3,
  hourCycle: "h23",
});

export const count = (n: number): string => whole.format(n);
export const compact = (n: number): string => (Math.abs(n) < 10_000 ? whole.format(n) : short.format(n));
export const plural = (n: number, one: string, many = `${one}s`): string => `${compact(n)} ${n === 1 ? one : many}`;
export const agentLabel = (name: string, service?: string): string => (service ? `${name} (${service})` : name);
/** Claude Code without an account names its user by a hash, as do apps that hide who it is. */
export const person = (user: string): string => (/^[0-9a-f]{64}$/.test(user) ? `Anonymous ${user.slice(0, 8)}` : user);
export const dateTime = (time: string | number): string => exact.format(new Date(time));
export const clock = (time: string): string => ofDay.format(new Date(time));

/** Turns error_recovery into "Error recovery". */
export const sentence = (name: string): string => name.charAt(0).toUpperCase() + name.slice(1).replace(/[_-]/g, " ");

export const clip = (text: string, length: number): string =>
  text.length > length ? `${text.slice(0, length - 1).replace(/[\ud800-\udbff]$/, "")}…` : text;

/** A share never rounds to all or nothing. */
export function percent(share: number): string {
  if (share > 0 && share < 0.001) return "<0.1%";
  if (share < 1 && share > 0.99) return ">99%";
  return `${Number((share * 100).toFixed(share < 0.1 ? 1 : 0))}%`;
}

/** An unknown cost is a dash, never zero. */
export function cost(usd: number | null | undefined): string {
  if (usd === null || usd === undefined) return "–";
  if (usd === 0 || Math.abs(usd) >= 0.1) return cents.format(usd);
  return usd > 0 && usd < 0.0001 ? "<$0.0001" : `${usd < 0 ? "-" : ""}$${Math.abs(usd).toFixed(4)}`;
}

export function duration(ms: number): string {
  if (ms > 0 && ms < 0.9995) return `${Math.round(ms * 1000)} µs`;
  if (ms < 999.5) return `${Number(ms.toFixed(ms < 10 ? 1 : 0))} ms`;
  if (ms < 59_950) return `${Number((ms / 1000).toPrecision(3))} s`;
  const seconds = Math.round(ms / 1000);
  if (seconds < 3600) return `${Math.floor(seconds / 60)}m ${seconds % 60}s`;
  const minutes = Math.round(seconds / 60);
  return minutes < 2880 ? `${Math.floor(minutes / 60)}h ${minutes % 60}m` : `${Math.round(minutes / 1440)} days`;
}

export function ago(time: string, now: number): string {
  const then = new Date(time);
  const minutes = Math.floor((now - then.getTime()) / 60_000);
  if (minutes < -1 || minutes >= 7 * 1440) return (then.getFullYear() === new Date(now).getFullYear() ? day : date).format(then);
  if (minutes < 1) return "just now";
  if (minutes < 60) return `${minutes} min ago`;
  return minutes < 1440 ? `${Math.floor(minutes / 60)} h ago` : `${Math.floor(minutes / 1440)} d ago`;
}
