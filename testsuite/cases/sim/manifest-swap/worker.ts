import { Hono } from "hono";

const app = new Hono<{ Bindings: { PHOTOS: R2Bucket } }>();

app.put("/albums/:album/:name", async (c) => {
  const { album, name } = c.req.param();
  await c.env.PHOTOS.put(`${album}/${name}`, await c.req.blob(), { httpMetadata: { contentType: "image/jpeg" } });

  const key = `${album}/manifest.json`;
  for (let attempt = 0; attempt < 4; attempt++) {
    const manifest = await c.env.PHOTOS.get(key);
    const names = new Set((await manifest?.json<string[]>()) ?? []).add(name);
    const onlyIf = manifest ? { etagMatches: manifest.etag } : new Headers({ "If-None-Match": "*" });
    try {
      await c.env.PHOTOS.put(key, JSON.stringify([...names]), { onlyIf });
      return c.body(null, 201);
    } catch (error) {
      console.warn("manifest not written", error);
    }
  }
  return c.text("Busy", 503);
});

export default app;
