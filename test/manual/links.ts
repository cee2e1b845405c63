// Finds the links of a Markdown page, and the anchors that GitHub gives its headings.

function withoutCodeBlocks(page: string): string {
  return page.replaceAll(/^ *```.*?^ *```$/gms, '');
}

/** The targets of a page's links, but for those to other sites. */
export function localLinksOf(page: string): string[] {
  const prose = withoutCodeBlocks(page).replaceAll(/`[^`\n]*`/g, '');
  const targets = [...prose.matchAll(/\]\(([^)\s]+)\)/g)].map(([, target = '']) => target);
  return targets.filter((target) => !/^[a-z]+:/.test(target));
}

/** The anchors of a page. A heading that comes again gets a number. */
export function anchorsOf(page: string): string[] {
  const slugs = [...withoutCodeBlocks(page).matchAll(/^#+ (.+)$/gm)].map(([, heading = '']) =>
    heading
      .toLowerCase()
      .replaceAll(/[^\p{L}\p{N} _-]/gu, '')
      .replaceAll(' ', '-'),
  );
  return slugs.map((slug, index) => {
    const earlier = slugs.slice(0, index).filter((other) => other === slug).length;
    return earlier > 0 ? `${slug}-${earlier}` : slug;
  });
}
