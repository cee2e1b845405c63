/**
 * The manifests pass each container the name of its component. In an image that holds one bundle,
 * this ends the process if that is another's name: it would do the wrong work and look healthy.
 */
export function requireOwnName(component: string): void {
  const asked = process.argv[2] ?? component;
  if (asked !== component && !asked.startsWith('-')) {
    const msg = `this image holds only ${component}, and was started as ${asked}`;
    console.error(JSON.stringify({ level: 'fatal', component, msg }));
    process.exit(1);
  }
}
