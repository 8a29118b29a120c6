"""WhatsApp's own words, which an export has among people's, in the language of the phone.

An iPhone puts a left-to-right mark before them. Android does not, so there they go by shape or list.
"""

import functools
import re

from agent.inputs.drafts import Skip
from agent.inputs.times.spelling import DIRECTION_MARKS

_MARK = "\u200e"

_EDIT_WORDS = (
    "edit|bearbeitet|modifi|bewerkt|изменен|змінен|редаг|düzenlen|edytow|redig|muokat|upraven|szerkeszt"
    "|sunting|chỉnh sửa|수정|編集|编辑|編輯|แก้ไข|تعديل|ویرایش|נערכה|एडिट|संपादित"
)
_EDITED = re.compile(rf"\s[\u200e\u200f]?<[^<>]{{0,40}}(?:{_EDIT_WORDS})[^<>]{{0,20}}>$", re.IGNORECASE)
_ATTACHED = (
    "attach|angehängt|anhang|adjunt|anex|joint|allegat|bijge|bijlage|добавлен|вложен|прикреп|додано|ekli"
    "|lampir|załącz|bifoga|vedl|vedhæ|liite|přilo|csatol|atașa|đính|첨부|添付|附件|附加|แนบ|مرفق|پیوست|מצורף|अटैच"
)
_OMITTED = (
    "omit|omis|weggela|ausgeschl|ocult|omess|absent|retir|отсутств|пропущ|опущ|pominię|dahil edil|disertakan"
    "|utesl|utelat|udela|생략|省略|略去|ไม่รวม|استبعاد|הושמט"
)
_MEDIA = re.compile(
    rf"""(?:IMG|VID|PTT|AUD|STK|DOC|PTV)-\d{{8}}-WA\d+\.?\w*\ \(.{{2,40}}\)
    | .{{1,200}}\.\w{{2,5}}\ (?:\([^()]{{0,20}}(?i:{_ATTACHED})[^()]{{0,20}}\) | <[^<>=]{{2,40}}>)
    | (?:image|video|audio|sticker|GIF|document|Contact\ card|video\ note)\ omitted
    | [^\d:]{{1,24}}[:：]\ ?https://(?:maps\.google\.com/(?:maps)?\?q=|foursquare\.com/v/)\S+
    | null""",
    re.VERBOSE,
)
_IN_ANGLES = re.compile(r"<(?=[^<>]*[^!-~])[^<>=]{3,200}>")
_NAMES_MEDIA = re.compile(rf"{_ATTACHED}|{_OMITTED}|medi")
_IPHONE_MEDIA = re.compile(_OMITTED, re.IGNORECASE)
_FILE_NAME = re.compile(r"\w\.[a-z]{3,4}( • .*)?\s*$")
_POLL = re.compile(
    r"[^\d\s:]{2,16} ?:\n.{1,300}"
    r"(?:\n(?P<option>[^\d\s:]{2,16}) ?: .{1,120} \([^()\d]{0,12}+\d[^()]{0,16}+\)){1,12}+"
)
_PLACEHOLDERS = {
    Skip.DELETED: """This message was deleted|You deleted this message|This message was deleted by an admin
        |You deleted this message as admin|Diese Nachricht wurde gelöscht|Du hast diese Nachricht gelöscht
        |Se eliminó este mensaje|Este mensaje fue eliminado|Eliminaste este mensaje
        |Ce message a été supprimé|Vous avez supprimé ce message|Mensagem apagada|Essa mensagem foi apagada
        |Esta mensagem foi apagada|Você apagou esta mensagem|Você apagou essa mensagem|Apagou esta mensagem
        |Questo messaggio è stato eliminato|Hai eliminato questo messaggio|Dit bericht is verwijderd
        |Je hebt dit bericht verwijderd|U hebt dit bericht verwijderd|Это сообщение было удалено
        |Данное сообщение удалено|Вы удалили данное сообщение|Вы удалили это сообщение
        |Це повідомлення видалено|Ви видалили це повідомлення|Bu mesaj silindi|Bu mesajı sildiniz
        |Pesan ini dihapus|Pesan ini telah dihapus|Anda menghapus pesan ini|Anda telah menghapus pesan ini
        |Mesej ini telah dipadam|Ta wiadomość została usunięta|Usunąłeś(-aś) tę wiadomość
        |Tato zpráva byla odstraněna|Acest mesaj a fost șters|Ezt az üzenetet törölték
        |Det här meddelandet har raderats|Detta meddelande raderades|Denne meldingen ble slettet
        |Denne besked blev slettet|Tämä viesti poistettiin|Αυτό το μήνυμα διαγράφηκε|Tin nhắn này đã bị xóa
        |Bạn đã xóa tin nhắn này|ข้อความนี้ถูกลบ|ลบข้อความนี้แล้ว|ข้อความนี้ถูกลบแล้ว|คุณลบข้อความนี้
        |このメッセージは削除されました|このメッセージを削除しました|此訊息已刪除|你已刪除此訊息
        |您已刪除此訊息|此消息已删除|这条消息已被删除|你删除了这条消息|삭제된 메시지입니다
        |이 메시지는 삭제되었습니다|이 메시지를 삭제했습니다|تم حذف هذه الرسالة|لقد حذفت هذه الرسالة
        |این پیام حذف شد|این پیام حذف شده است|شما این پیام را حذف کردید|הודעה זו נמחקה|ההודעה הזו נמחקה
        |מחקת את ההודעה הזו|यह मैसेज डिलीट कर दिया गया है|यह संदेश मिटाया गया""",
    Skip.SYSTEM: """Missed voice call|Missed video call|Missed group voice call|Missed group video call
        |Waiting for this message|Waiting for this message. This may take a while|Verpasster Sprachanruf
        |Verpasster Videoanruf|Verpasster Gruppen-Sprachanruf|Verpasster Gruppen-Videoanruf
        |Warte auf diese Nachricht|Llamada perdida|Llamada de voz perdida|Videollamada perdida
        |Esperando este mensaje|Esperando el mensaje|Chamada de voz perdida|Chamada de vídeo perdida
        |Ligação de voz perdida|Ligação de vídeo perdida|Aguardando mensagem|Appel vocal manqué
        |Appel vidéo manqué|En attente de ce message|Chiamata vocale persa|Videochiamata persa
        |In attesa del messaggio|Gemiste spraakoproep|Gemiste video-oproep|Пропущенный аудиозвонок
        |Пропущенный видеозвонок|Cevapsız sesli arama|Cevapsız görüntülü arama|Panggilan suara tak terjawab
        |Panggilan video tak terjawab|Nieodebrane połączenie głosowe|Nieodebrane połączenie wideo
        |부재중 음성 통화|부재중 영상 통화|不在着信|未接语音通话|未接视频通话|未接語音通話|未接視訊通話
        |مكالمة صوتية فائتة|مكالمة فيديو فائتة""",
    Skip.MEDIA: """live location shared|Live-Standort wird geteilt|Live-Standort geteilt
        |ubicación en tiempo real compartida|ubicación en directo compartida
        |localização em tempo real compartilhada|localização atual compartilhada
        |localisation en direct partagée|position en direct partagée|posizione in tempo reale condivisa
        |posizione attuale condivisa|live locatie gedeeld|live-locatie gedeeld|mevcut konum paylaşıldı
        |canlı konum paylaşıldı|lokasi terkini dibagikan|실시간 위치 공유됨""",
}
_KIND = {text.strip().casefold(): kind for kind, texts in _PLACEHOLDERS.items() for text in texts.split("|")}
_DELETED_BY_ADMIN = re.compile(r"This message was deleted by admin .{1,60}")
_ENCRYPTED = re.compile(
    r"Messages (and calls|to this \w+( and calls)?) are (now secured with )?end-to-end"
    r"|(?=.{0,200}WhatsApp)(?:Nachrichten und Anrufe sind Ende|Los mensajes y las llamadas están cifrados"
    r"|As mensagens e (as )?(chamadas|ligações) são protegidas|Les messages et les appels sont chiffrés)"
)

# Android's notices have no speaker, but a colon in one makes all before it look like a name.
_OPEN_QUOTE = re.compile(r'(?:^|\s)"[^"]*$|“[^”]*$|„[^“”"]*$|«[^»]*$|[「『][^」』]*$')
_EVENT = re.compile(
    r"""[^(]*\s(?:added|changed|created|removed|joined|pinned|updated|deactivated|turned\ o(?:n|ff)
      |añadió|añadiste|agregó
      |cambió|cambiaste|creó|creaste|uniste|adicionou|mudou|alterou|criou|entrou|ajoutée?|modifié|changé|créé
      |rejoint|aggiunto|cambiato|modificato|creato|heeft|hebt|dodał|zmienił|ekledi|değiştirdi|oluşturdu
      |(?:hat|hast|wurde|wurdest)\ (?:dich|den|die|das|diese[rn]?|eine[rn]?|zur?|von)
      |menambahkan|mengubah|membuat|добавила?|изменила?|создала?)\s""",
    re.VERBOSE,
)
_OF_A_COMMUNITY = re.compile(
    r"Welcome to the (?:community|group)$"
    r"|.*\s(?:gr(?:ou|u|oe)p|груп).*\s(?:commun|comuni|komunit|сообществ|спільнот|społeczno)"
)
_EVENT_WITHOUT_CAPITALS = re.compile(
    r"님이 .*(?:그룹|커뮤니티)|が.*(?:グループ|コミュニティ)|[已将將把].*(?:群组|群組|社群)"
    r"|กลุ่ม.*(?:ชุมชน|คอมมูนิตี้)|مجموعة.*المجتمع|گروه.*انجمن|קבוצה.*קהילה|कम्यूनिटी.*ग्रुप"
)


def is_notice(text: str) -> bool:
    return text.startswith(_MARK)


def opens_a_chat(said: str) -> bool:
    return bool(_ENCRYPTED.search(said[:400]) if "end-to-end" in said or "WhatsApp" in said else False)


@functools.lru_cache(1024)
def is_sentence(name: str) -> bool:
    """Whether what stands before a line's first colon is the start of a notice, in any language."""
    words = name.split()
    small = sum(word[0].islower() for word in words)
    return bool(
        (len(words) >= 3 and _OPEN_QUOTE.search(name))
        or (small >= 2 and (_EVENT.match(name) or _OF_A_COMMUNITY.match(name)))
        or (len(words) >= 8 and small >= 6 and not name[0].islower())
        or _EVENT_WITHOUT_CAPITALS.search(name)
    )


def spoken(text: str) -> str | Skip:
    """What is left of a message without WhatsApp's own words."""
    if text.endswith(">") and (edited := _EDITED.search(text, max(0, len(text) - 100))):
        text = text[: edited.start()]
    bare = text if text.isascii() else DIRECTION_MARKS.sub("", text)
    first, _, caption = bare.partition("\n")
    if not caption and (kind := _KIND.get(first[:80].strip().rstrip(".。").casefold())):
        return kind
    if _ENCRYPTED.match(first):
        return Skip.SYSTEM
    if _DELETED_BY_ADMIN.fullmatch(bare):
        return Skip.DELETED
    if first == "POLL:" or ((poll := _POLL.fullmatch(bare)) and (first + poll["option"]).isupper()):
        return Skip.MEDIA
    before, mark, own_words = text.rpartition(_MARK)
    if _is_media(first.strip()):
        bare = caption if caption.strip() != first.rpartition(" (")[0] else ""  # a document repeats its name
    elif is_notice(text) and not first.startswith("@"):
        return Skip.MEDIA if _IPHONE_MEDIA.search(first) or _IN_ANGLES.fullmatch(first) else Skip.SYSTEM
    elif text.startswith("\u200f") and len(first.split()) <= 4 and _IPHONE_MEDIA.search(first):
        return Skip.MEDIA  # which is the mark in a language that runs from right to left
    elif mark and (
        _IN_ANGLES.fullmatch(own_words) or _is_media(own_words) or _IPHONE_MEDIA.search(own_words)
    ):
        bare = "" if _FILE_NAME.search(before[-300:]) else DIRECTION_MARKS.sub("", before)  # no caption
    elif not text:
        return Skip.BLANK
    return bare.strip() or Skip.MEDIA


def _is_media(line: str) -> bool:
    if _IN_ANGLES.fullmatch(line):
        return not (line.isascii() and line.islower()) or bool(_NAMES_MEDIA.search(line))  # not <rolls eyes>
    return len(line) < 400 and (line[-1:] in ")>dl" or "https://" in line) and bool(_MEDIA.fullmatch(line))
